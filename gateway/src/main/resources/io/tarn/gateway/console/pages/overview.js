// Health, capacity and live traffic.

import { html } from '../libraries.js';
import { admin, ifAllowed } from '../api.js';
import { Chart } from '../chart.js';
import { bytes, count, counted, link, millis, percent, sum } from '../format.js';
import { Card, Heading, Meter, Name, show, Stat, Table, useLoad } from '../ui.js';
import { capacityOf, Health } from './nodes.js';

const SAMPLE_MILLIS = 2000;
const KEPT_SECONDS = 300;
const BINARY_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);

// Behind a balancer the answers come from several gateways, and only one's own can be subtracted.
const gateways = new Map();

/** Interpolates within the histogram's bucket, as Prometheus does. */
function quantile(share, requests, latency) {
  let below = { leMicros: 0, count: 0 };
  for (const bound of latency) {
    if (bound.count >= share * requests) {
      const depth = (share * requests - below.count) / (bound.count - below.count);
      return (below.leMicros + depth * (bound.leMicros - below.leMicros)) / 1000;
    }
    below = bound;
  }
  return below.leMicros / 1000;
}

function pointBetween(before, after) {
  const more = field => after[field] - before[field];
  const seconds = more('atMillis') / 1000;
  const latency = after.latency.map((bound, place) => ({ ...bound, count: bound.count - before.latency[place].count }));
  const reads = more('cacheHits') + more('cacheMisses');
  return {
    seconds: after.atMillis / 1000, read: more('sentBytes') / seconds, written: more('receivedBytes') / seconds,
    requests: more('requests') / seconds, errors: more('errors') / seconds,
    p99: more('requests') ? quantile(0.99, more('requests'), latency) : null,
    median: more('requests') ? quantile(0.5, more('requests'), latency) : null,
    hits: reads ? 100 * more('cacheHits') / reads : null,
  };
}

function Traffic() {
  const traffic = useLoad(async signal => {
    const totals = await admin('metrics', {}, { signal });
    const { last, points = [] } = gateways.get(totals.gateway) ?? {};
    const kept = points.filter(point => point.seconds > totals.atMillis / 1000 - KEPT_SECONDS);
    if (last && totals.atMillis > last.atMillis) kept.push(pointBetween(last, totals));
    gateways.set(totals.gateway, { last: totals, points: kept });
    return kept;
  }, [], SAMPLE_MILLIS);
  if (!traffic.data) return html`<${Card} title="Traffic">${show(traffic)}<//>`;
  const points = traffic.data;
  return html`
    <div class="pair">
      <${Chart} title="Throughput" points=${points} lines=${{ Read: 'read', Written: 'written' }}
        format=${value => bytes(value) + '/s'} steps=${BINARY_STEPS} />
      <${Chart} title="Latency" points=${points} lines=${{ p99: 'p99', Median: 'median' }} format=${millis} />
      <${Chart} title="Requests" points=${points} lines=${{ All: 'requests', Failed: 'errors' }}
        format=${value => (value < 10 ? +value.toFixed(2) : count(value)) + '/s'} />
      <${Chart} title="Cache hits" points=${points} lines=${{ 'Of reads': 'hits' }} top=${100}
        format=${value => Math.floor(value) + '%'} />
    </div>
    <small>The charts show the gateway that answers this browser. Prometheus has the whole cluster.</small>`;
}

function Totals({ status, usage }) {
  const { disks, totalBytes, freeBytes } = capacityOf(status.nodes ?? []);
  const up = status.nodes?.filter(node => node.state === 'up').length;
  return html`
    <div class="stats">
      <${Stat} label="Stored" value=${usage ? bytes(sum(usage, each => each.bytes)) : '–'}>
        ${usage && html`<small>${counted(sum(usage, each => each.currentObjects), 'object')} in ${
          counted(usage.length, 'bucket')}</small>`}<//>
      <${Stat} label="Free on the disks" value=${bytes(freeBytes)}>
        <${Meter} part=${totalBytes - freeBytes} whole=${totalBytes} label="Used" />
        <small>${percent(totalBytes - freeBytes, totalBytes)} of ${bytes(totalBytes)} is used</small><//>
      <${Stat} label="Nodes up" value=${status.nodes ? `${up} of ${status.nodes.length}` : '–'}>
        <small><a href=${link('nodes')}>Nodes and disks</a></small><//>
      <${Stat} label="Data survives the loss of"
        value=${status.survives ? counted(status.survives.disks, 'disk') : '–'}>
        <small>${disks === 1 ? 'Every node is on one disk'
          : status.metadataSurvives < 1 ? 'The metadata has no spare member'
            : `New data is written as ${status.scheme ?? '–'}`}</small><//>
    </div>`;
}

export function Overview() {
  const status = useLoad(signal => admin('status', {}, { signal }), [], 5000);
  const usage = useLoad(signal => ifAllowed(admin('bucket-usage', {}, { signal })), [], 10_000).data?.lines;
  const largest = usage?.toSorted((one, other) => other.bytes - one.bytes).slice(0, 5) ?? [];
  return html`
    <${Heading} title="Overview" about="Health, capacity and live traffic." />
    ${show(status, data => html`<${Health} status=${data} /><${Totals} status=${data} usage=${usage} />`)}
    ${status.error?.status !== 403 && html`<${Traffic} />`}
    ${largest.length > 0 && html`<${Card} title="Largest buckets">
      <${Table} columns=${['Bucket', '', '>Objects', '>Size']} rows=${largest} cells=${each => [
        html`<a href=${link('files', { bucket: each.bucket })}><${Name} text=${each.bucket} /></a>`,
        html`<${Meter} part=${each.bytes} whole=${largest[0].bytes} label="Size" />`,
        count(each.currentObjects), bytes(each.bytes)]} /><//>`}`;
}
