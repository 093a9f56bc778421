import { readFileSync } from 'node:fs';

/** The TypeScript blocks of a Markdown file, each with the number of the line that opens it. */
export function examplesIn(file) {
  const text = readFileSync(file, 'utf8');
  return [...text.matchAll(/^ *```(?:ts|typescript)\b.*\r?\n([^]*?)^ *```/gm)].map(({ 1: code, index }) => ({
    code,
    line: text.slice(0, index).split('\n').length,
  }));
}
