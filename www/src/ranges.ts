// Ranges of a text, in UTF-16 units.

export interface Range {
  start: number;
  end: number;
}

/**
 * Cuts a text into pieces of `size` to twice `size` units, and a shorter last one. A piece ends at a
 * line's end if it can, else at a sentence's, else at a word's, and never inside a character.
 */
export function cut(text: string, size: number): Range[] {
  const pieces: Range[] = [];
  for (let start = 0; start < text.length;) {
    let end = Math.min(start + 2 * size, text.length);
    if (end < text.length) {
      const tail = text.slice(start + size, end);
      const found = /\n/.exec(tail) ?? /[.!?] /.exec(tail) ?? /\s/.exec(tail);
      if (found) end = start + size + found.index + found[0].length;
      else if (/[\ud800-\udbff]$/.test(tail)) end -= 1;
    }
    pieces.push({ start, end });
    start = end;
  }
  return pieces;
}

/** Those of some sorted, disjoint ranges that overlap `range`. */
export function overlapping<T extends Range>(sorted: readonly T[], range: Range): T[] {
  let first = 0;
  for (let high = sorted.length; first < high;) {
    const middle = (first + high) >>> 1;
    if (sorted[middle].end <= range.start) first = middle + 1;
    else high = middle;
  }
  let last = first;
  while (last < sorted.length && sorted[last].start < range.end) last += 1;
  return sorted.slice(first, last);
}
