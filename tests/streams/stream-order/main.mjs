// The order of stream events. Node 26 prints the same.
import { Duplex, PassThrough, Readable, Transform, Writable, pipeline } from 'node:stream';
import { setImmediate as turn } from 'node:timers/promises';

let log = [];

function traced(name, stream) {
  const { emit } = stream;
  stream.emit = (event, ...args) => {
    if (typeof event === 'string' && event !== 'readable') log.push(`${name}.${event}`);
    return emit.call(stream, event, ...args);
  };
  return stream;
}

const note = (name) => (error) => log.push(error ? `${name}(${error.code ?? error.message})` : name);
const slowSink = (options) =>
  new Writable({ highWaterMark: 1, write: (_chunk, _encoding, done) => setImmediate(done), ...options });

const scenarios = {
  flowing: () => traced('r', Readable.from(['a', 'b'])).on('data', () => {}),
  backpressure: () => traced('r', Readable.from(['a', 'b'])).pipe(traced('w', slowSink())),
  corked() {
    const sink = traced('w', slowSink({ writev: (writes, done) => done(void log.push(`writev ${writes.length}`)) }));
    sink.cork();
    sink.write('a', note('a'));
    sink.end('b', note('ended'));
  },
  constructed() {
    const step =
      (name) =>
      (...args) =>
        setImmediate(() => args.at(-1)(void log.push(name)));
    traced(
      'w',
      new Writable({
        construct: step('construct'),
        write: step('write'),
        final: step('final'),
        destroy: step('destroy'),
      }),
    ).end('a');
  },
  writeFails() {
    const sink = traced(
      'w',
      new Writable({ write: (_chunk, _encoding, done) => setImmediate(done, new Error('full')) }),
    );
    sink.on('error', () => {}).write('a', note('a'));
    sink.end('b', note('ended'));
  },
  writeAfterEnd: () =>
    traced('w', slowSink())
      .on('error', () => {})
      .end()
      .write('a', note('a')),
  flushed() {
    const transform = new Transform({
      transform: (chunk, _encoding, done) => done(null, chunk),
      flush: (done) => done(null, 'tail'),
    });
    traced('t', transform).end('a').resume();
  },
  halfClosed: () =>
    traced(
      'd',
      new Duplex({
        allowHalfOpen: false,
        read() {
          this.push(null);
        },
      }),
    ).resume(),
  pipelineEnds: () =>
    pipeline(traced('r', Readable.from(['a'])), traced('p', new PassThrough()), traced('w', slowSink()), note('done')),
  pipelineFails() {
    const source = traced(
      'r',
      new Readable({
        read() {
          this.destroy(new Error('lost'));
        },
      }),
    );
    pipeline(source, traced('p', new PassThrough()), traced('w', slowSink()), note('done'));
  },
};

for (const [name, start] of Object.entries(scenarios)) {
  log = [];
  start();
  for (let i = 0; i < 10; i++) await turn();
  console.log(`${name}: ${log.join(' ')}`);
}
