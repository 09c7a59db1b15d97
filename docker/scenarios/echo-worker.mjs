// The worker that runtime.mjs starts.

self.onmessage = ({ data }) => {
  if (data === 'spin') for (;;);
  postMessage(data);
};
