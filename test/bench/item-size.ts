// DynamoDB's own measure of an item, from its documentation. dynalite counts characters where AWS counts bytes.
import { sum } from './figures';

function valueSize(value) {
  if (typeof value === 'string') return Buffer.byteLength(value);
  if (typeof value === 'number') return Math.ceil(String(value).replace(/^0+|0+$/g, '').length / 2) + 1;
  if (typeof value === 'boolean') return 1;
  return ArrayBuffer.isView(value) ? value.byteLength : 3 + itemSize(value) + Object.keys(value).length;
}

export const itemSize = (item) => sum(Object.entries(item).map(([name, value]) => name.length + valueSize(value)));

export const writeUnits = (bytes) => Math.ceil(bytes / 1024);

/** What an index of the template holds of an item. Undefined if the item lacks one of its keys. */
export function indexEntry(item, { KeySchema, Projection }) {
  const keys = KeySchema.map(({ AttributeName }) => AttributeName);
  if (!item || !keys.every((name) => name in item)) return undefined;
  return Object.fromEntries(
    ['key', ...keys, ...Projection.NonKeyAttributes].filter((name) => name in item).map((name) => [name, item[name]]),
  );
}

/** The index writes that a change from `before` to `after` causes. A changed key is a delete and a put. */
export function indexWriteUnits(before, after, index) {
  const [old, next] = [indexEntry(before, index), indexEntry(after, index)];
  if (JSON.stringify(old) === JSON.stringify(next)) return 0;
  const moved = index.KeySchema.some(({ AttributeName }) => old?.[AttributeName] !== next?.[AttributeName]);
  return sum((moved ? [old, next] : [next]).filter(Boolean).map((entry) => writeUnits(itemSize(entry))));
}
