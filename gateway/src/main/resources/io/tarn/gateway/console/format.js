// Numbers, times and names as people read them, and the console's own addresses.

const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];
const SNAPSHOT_MARK = '--snap-';
const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const EXACT_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
const DIGITS = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3, roundingPriority: 'morePrecision',
  maximumFractionDigits: 0 });

export const count = value => Math.round(value).toLocaleString();
export const counted = (value, noun) => `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
export const percent = (part, whole) => (whole ? `${Math.floor(100 * part / whole)}%` : '–');
export const millis = value => (value >= 1000 ? `${DIGITS.format(value / 1000)} s` : `${DIGITS.format(value)} ms`);
export const time = moment => TIME.format(new Date(moment));
export const exactTime = moment => EXACT_TIME.format(new Date(moment));
export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

export function bytes(value) {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, Math.abs(value))) / 10));
  return `${power ? DIGITS.format(value / 1024 ** power) : Math.round(value)} ${UNITS[power]}`;
}

export function duration(seconds) {
  const [size, unit] = [[86400, 'day'], [3600, 'hour'], [60, 'minute']].find(([each]) => seconds >= each)
    ?? [1, 'second'];
  return counted(Math.round(seconds / size), unit);
}

export const isSnapshot = name => name.includes(SNAPSHOT_MARK);
export const bucketOf = name => name.split(SNAPSHOT_MARK)[0];
export const shortName = name => name.slice(name.indexOf(SNAPSHOT_MARK) + SNAPSHOT_MARK.length);
export const folderOf = key => key.slice(0, key.lastIndexOf('/') + 1);
export const fileNameOf = key => key.slice(folderOf(key).length);

/** Names go in the query, where no browser normalises them. */
export function link(page, values = {}) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return `#/${page}${query && '?' + query}`;
}

export function go(page, values) {
  location.hash = link(page, values);
}
