import assert from 'node:assert/strict';
import { inspect } from 'node:util';

class Shape {
  get area() {
    return 0;
  }
  method() {}
}
class Circle extends Shape {
  radius = 2;
  get area() {
    return 3 * this.radius ** 2;
  }
}
Shape.prototype.sides = 0;
assert.equal(inspect(new Circle()), 'Circle { radius: 2 }');
assert.equal(
  inspect(new Circle(), { showHidden: true, getters: true }),
  'Circle { radius: 2, [area]: [Getter: 12], sides: 0 }',
);
assert.equal(inspect(new Shape(), { showHidden: true }), 'Shape { [area]: [Getter], sides: 0 }');
assert.equal(inspect({}, { showHidden: true }), '{}');
