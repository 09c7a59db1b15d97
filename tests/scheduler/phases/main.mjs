// With everything due at once, each kind of callback runs in its phase. Each also holds the process open.
setImmediate(() => console.log('immediate'));
requestIdleCallback(() => {
  console.log('idle');
  requestAnimationFrame(() => scheduler.postTask(() => console.log('end'), { delay: 5 }));
});
requestAnimationFrame(() => console.log('frame'));
scheduler.postTask(() => console.log('background'), { priority: 'background' });
scheduler.postTask(() => console.log('user-visible'));
setTimeout(() => console.log('timer'));
scheduler.postTask(() => console.log('user-blocking'), { priority: 'user-blocking' });
for (const end = performance.now() + 40; performance.now() < end;);
