export const number = value => value >= 100 ? Math.round(value).toLocaleString('en') : String(Number(value.toPrecision(3)));

export function duration(ms) {
  if (ms >= 1000) return `${number(ms / 1000)} s`;
  return ms >= 1 || ms === 0 ? `${number(ms)} ms` : `${number(ms * 1000)} µs`;
}

export function age(time) {
  const seconds = Math.max(0, (Date.now() - new Date(time)) / 1000);
  if (Number.isNaN(seconds)) return '';
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'm']].find(([size]) => seconds >= size) ?? [1, 's'];
  return `${Math.floor(seconds / size)}${unit}`;
}

const pad = (value, width = 2) => String(value).padStart(width, '0');

export function clock(time, precise) {
  const date = new Date(time);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map(part => pad(part)).join(':') + (precise ? `.${pad(date.getMilliseconds(), 3)}` : '');
}

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

export const qualified = object => object.namespace ? `${object.namespace}/${object.name}` : object.name;
