// The names and descriptions of the system's error numbers, which are negative as in `error.errno`.

/** @returns {Map<number, [code: string, description: string]>} */
const getSystemErrorMap = () =>
  new Map(
    binding('errno')
      .list()
      .map(([number, code, description]) => [-number, [code, description]]),
  );

/** @type {ReturnType<typeof getSystemErrorMap> | undefined} */
let known;

/** @param {number} errno */
const findErrno = (errno) => (known ??= getSystemErrorMap()).get(errno);

/** @param {number} errno @returns {[code: string, description: string]} */
const describeErrno = (errno) => findErrno(errno) ?? ['UNKNOWN', 'unknown error'];

/** @param {number} errno @param {string} syscall @param {string} [detail] follows the code in the message */
function errnoError(errno, syscall, detail = '') {
  const [code] = describeErrno(errno);
  return Object.assign(new Error(`${syscall} ${code}${detail}`), { errno, code, syscall });
}

module.exports = { getSystemErrorMap, findErrno, describeErrno, errnoError };
