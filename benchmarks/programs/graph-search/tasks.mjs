/** For each start, a breadth-first search counts the people within two steps who live in the same city. */
export function neighbours({ people, starts }) {
  let count = 0;
  for (const start of starts) {
    const { city } = people[start];
    const steps = new Map([[start, 0]]);
    for (const [id, step] of steps) {
      const person = people[id];
      if (person.city === city) count++;
      if (step < 2) for (const friend of person.friends) if (!steps.has(friend)) steps.set(friend, step + 1);
    }
  }
  return count;
}
