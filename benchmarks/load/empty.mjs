// What the generator itself costs. With --vus, see iterations a second; with --rate, iteration_duration is how late
// iterations start.
//   heddle load empty.mjs --workers 1 --vus 50 --duration 2s
export default async function () {}
