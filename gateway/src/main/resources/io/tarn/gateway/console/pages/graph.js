// A dataset's family: a lane for each bucket, its snapshots in the order of time, and the clones and restores between.

import { html, useLayoutEffect, useRef } from '../libraries.js';
import { bucketOf, isSnapshot, link, shortName, time } from '../format.js';
import { useWidth } from '../ui.js';

const LEAST_COLUMN = 104;
const MOST_COLUMN = 190;
const LANE = 74;
const LABELS = 150;
const RECENT = 12;
const clipped = (text, most) => (text.length > most ? text.slice(0, most - 1) + '…' : text);

/** The stops along the lanes. Of a long history, only the newest snapshots and those that matter are drawn. */
function stopsOf(snapshots, origins) {
  const sources = new Set(origins.map(origin => origin.source));
  const inOrder = snapshots.toSorted((one, other) => one.id - other.id);
  const drawn = [...Map.groupBy(inOrder, each => bucketOf(each.snapshot)).values()].flatMap(lane =>
    lane.filter((each, place) => place >= lane.length - RECENT || each.pins.length || sources.has(each.snapshot)));
  // Times are whole seconds. Within one, ids order the snapshots, and a clone comes just before its own first.
  const rankOf = ({ how, bucket }) =>
    (how === 'cloned' && drawn.find(each => bucketOf(each.snapshot) === bucket)?.id || Number.MAX_SAFE_INTEGER) - 0.5;
  return [
    ...drawn.map(each => ({ lane: bucketOf(each.snapshot), at: Date.parse(each.created), ...each })),
    ...origins.map(origin => ({ lane: origin.bucket, at: Date.parse(origin.at), id: rankOf(origin), origin })),
  ].sort((one, other) => one.at - other.at || one.id - other.id);
}

export function Graph({ bucket, buckets, snapshots, origins }) {
  const holder = useRef();
  const stops = stopsOf(snapshots, origins);
  const lanes = [...new Set([...stops.map(stop => stop.lane), ...buckets])];
  const yOf = lane => 34 + lanes.indexOf(lane) * LANE;
  // Each stop is right of the one before it in its lane, and of its source.
  const columns = new Map();
  for (const stop of stops) {
    const source = stop.origin?.source;
    stop.from = source && stops.find(each => each.snapshot === source);
    const after = stop.from?.column ?? (source && columns.get(bucketOf(source))) ?? -1;
    stop.column = Math.max(columns.get(stop.lane) ?? -1, after) + 1;
    stop.fromColumn = stop.from ? after : after + 0.5;
    columns.set(stop.lane, stop.column);
  }
  const now = Math.max(-1, ...columns.values()) + 1;
  const step = Math.min(MOST_COLUMN, Math.max(LEAST_COLUMN, Math.floor((useWidth(holder) - LABELS) / (now + 1))));
  const xOf = column => LABELS + (column + 0.5) * step;
  const end = xOf(now);
  useLayoutEffect(() => holder.current.scrollTo(end, 0), [end]);

  const edge = ({ origin, from, fromColumn, column, lane }) => {
    const source = bucketOf(origin.source);
    if (!lanes.includes(source) || (!from && isSnapshot(origin.source))) return null;
    const [fromX, fromY, x, y] = [xOf(fromColumn), yOf(source), xOf(column), yOf(lane)];
    return html`<path class="edge ${origin.how}"
      d=${fromY === y ? `M${fromX} ${y}C${fromX} ${y - 34} ${x} ${y - 34} ${x} ${y}`
      : `M${fromX} ${fromY}C${fromX + 85} ${fromY} ${x - 60} ${y} ${x} ${y}`} />`;
  };
  const mark = (stop, words, target, shape) => html`
    <a href=${target} aria-label=${words} transform="translate(${xOf(stop.column)} ${yOf(stop.lane)})">
      <title>${words}</title>${shape}</a>`;
  const snapshotMark = stop => mark(stop, `${stop.snapshot}, ${time(stop.at)}${stop.pins.length ? ', pinned' : ''}`,
    link('files', { bucket: stop.snapshot }), html`
      <circle r=${stop.pins.length ? 11 : 7} class=${stop.pins.length ? 'pinned' : ''} />
      ${stop.pins.length > 0 && html`<path class="pin" d="M-3-5h6m-4.500 0v3L-4 1.500h8L1.500-2v-3M0 1.500V6" />`}
      <text y="27">${clipped(shortName(stop.snapshot), Math.floor(step / 7.5))}</text>`);
  const originMark = stop =>
    mark(stop, `${stop.lane} was ${stop.origin.how} from ${stop.origin.source}, ${time(stop.at)}`,
    link('lineage', { bucket: stop.lane }),
      html`<circle r="4" class="solid" /><text y="27" class="quiet">${stop.origin.how}</text>`);

  return html`<div class="scroll graph" ref=${holder}>
    <svg width=${end + step / 2} height=${lanes.length * LANE + 8} role="group" aria-label="Snapshots and clones">
      ${stops.filter(stop => stop.origin).map(edge)}
      ${lanes.map((lane, place) => {
        const own = stops.filter(stop => stop.lane === lane);
        const start = own[0]?.origin?.how === 'cloned' ? xOf(own[0].column) : LABELS;
        return html`<g class="lane hue${place % 4}">
          <a href=${link('snapshots', { bucket: lane })}><title>${lane}</title>
            <text class="label ${lane === bucket ? 'here' : ''}" x="0" y=${yOf(lane) + 4}>
              ${clipped(lane, 17)}</text></a>
          <path d="M${start} ${yOf(lane)}H${end}" />
          ${own.map(stop => (stop.origin ? originMark(stop) : snapshotMark(stop)))}
          ${mark({ column: now, lane }, `${lane} as it is now`, link('files', { bucket: lane }),
            html`<rect x="-24" y="-11" width="48" height="22" rx="11" /><text y="4" class="now">now</text>`)}</g>`;
      })}
    </svg></div>`;
}
