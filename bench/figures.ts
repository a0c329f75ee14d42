// Small sums that the measurements share.

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);

export const rounded = (value: number, digits = 3): number => Number(value.toPrecision(digits));
