// Generators of small OBJ and TGA files, for Node and for the browser.

export const encodeUtf8 = (text) => new TextEncoder().encode(text);

/** OBJ text of a square in the plane Z = `z`, with its minimum corner at `x`, `y`. */
export function createSquareObj({
  x = 0,
  y = 0,
  z = 0,
  sideLength = 1,
  name = 'square',
  material,
} = {}) {
  const cornerPositions = [
    [x, y],
    [x + sideLength, y],
    [x + sideLength, y + sideLength],
    [x, y + sideLength],
  ];
  return [
    ...(material ? ['mtllib paint.mtl', `usemtl ${material}`] : []),
    `o ${name}`,
    ...cornerPositions.map((position) => `v ${position.join(' ')} ${z}`),
    'vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1',
    'f -4/-4 -3/-3 -2/-2 -1/-1\n',
  ].join('\n');
}

const TRIANGLES_PER_CHUNK = 10_000;

/** Yields an OBJ file of `triangleCount` unconnected triangles, rounded up to whole chunks. */
export function* generateTriangleChunks(triangleCount) {
  const chunk = encodeUtf8('v 0 0 0\nv 1 0 0\nv 0 1 0\nf -3 -2 -1\n'.repeat(TRIANGLES_PER_CHUNK));
  for (
    let yieldedTriangleCount = 0;
    yieldedTriangleCount < triangleCount;
    yieldedTriangleCount += TRIANGLES_PER_CHUNK
  )
    yield chunk;
}

/** A 2 × 2 TGA image of one colour. */
export function createTga(red, green, blue) {
  const header = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 2, 0, 24, 0];
  return Uint8Array.from([...header, ...Array(4).fill([blue, green, red]).flat()]);
}
