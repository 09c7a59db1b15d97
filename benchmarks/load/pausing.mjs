// Many users who each keep a connection and ask once a second, for the generator's memory:
//   /usr/bin/time -f '%M KiB' heddle load pausing.mjs --vus 10000 --duration 25s -e TARGET=http://127.0.0.1:8000/items
import { check, sleep } from 'heddle/load';

export default async function () {
  check(await (await fetch(process.env.TARGET)).json(), { 'id is 7': (body) => body.id === 7 });
  await sleep(1);
}
