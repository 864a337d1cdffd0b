// The cache as a whole, and one dataset's residency in it.

import { html } from '../libraries.js';
import { admin } from '../api.js';
import { ask } from '../dialog.js';
import { bytes, count, counted, go, link, percent } from '../format.js';
import { Button, Card, Field, Heading, Meter, Name, show, Stat, State, submitted, Table, useLoad } from '../ui.js';

const warm = dataset => ask({
  title: 'Warm the cache', action: 'Warm',
  body: html`
    ${dataset ? html`<p>Reads <b><${Name} text="${dataset.bucket}/${dataset.prefix}" /></b> into the cache.</p>` : html`
      <${Field} label="Bucket or snapshot" name="bucket" required placeholder="data--snap-v1" />
      <${Field} label="Only keys that start with (optional)" name="prefix" />`}
    <${Field} type="checkbox" name="pin" label="Pin it there, so that other reads cannot push it out" />
    <small>Warming stops if you close this.</small>`,
  run: async ({ pin, ...named }, options) => {
    const done = await admin('warm-cache', { ...dataset, ...named, pin: Boolean(pin) }, options);
    return html`<p class="notice ${done.fitted ? 'good' : 'bad'}">${done.fitted ? '' : 'It does not all fit. '}${
      bytes(done.residentBytes)} of ${bytes(done.bytes)} is in the cache.</p>`;
  },
});

const letGo = (call, action, effect, dataset) => ask({
  title: `${action} the dataset`, action, body: html`<p>${effect}</p>`, run: (_, options) =>
    admin(call, dataset, options),
});

const HitRate = ({ hits, misses }) => html`<${Stat} label="Hit rate" value=${percent(hits, hits + misses)}>
  <small>${counted(hits, 'hit')}, ${count(misses)} missed</small><//>`;

const showUnlessOff = (state, view) => (state.error?.code !== 'NoSuchCache' ? show(state, view) : html`
  <${State} icon="cache" title="This gateway has no cache">
    Each cache endpoint serves the console too: open it there.<//>`);

export function Cache() {
  const cache = useLoad(signal => admin('cache-status', {}, { signal }), [], 10_000);
  const cells = each => [
    html`<a href=${link('residency', { bucket: each.bucket })}><${Name} text=${each.bucket} /></a>
      ${!each.complete && html`<small>Its first ${count(each.objects)} objects</small>`}`,
    html`<${Meter} part=${each.residentBytes} whole=${each.bytes} label="Resident" />
      <small>${percent(each.residentBytes, each.bytes)} of ${bytes(each.bytes)}</small>`,
    bytes(each.pinnedBytes), percent(each.hits, each.hits + each.misses),
  ];
  return html`
    <${Heading} title="Cache" about="What this gateway's cache holds, close to the GPUs.">
      <${Button} kind="primary" icon="cache" onClick=${() => warm()}>Warm a dataset<//><//>
    ${showUnlessOff(cache, data => html`
      <div class="stats">
        <${Stat} label="Resident" value=${bytes(data.residentBytes)}>
          <${Meter} part=${data.residentBytes} whole=${data.sizeBytes} label="Resident" />
          <small>of ${bytes(data.sizeBytes)}</small><//>
        <${Stat} label="Pinned" value=${bytes(data.pinnedBytes)}><small>Never pushed out</small><//>
        <${HitRate} ...${data} />
        <${Stat} label="Fetched" value=${bytes(data.fetchedBytes)}><small>
          ${counted(data.diskErrors, 'disk error')}</small><//>
      </div>
      <${Card} title="Datasets">
        <${Table} columns=${['Dataset', 'Resident', '>Pinned', '>Hit rate']} rows=${data.lines} cells=${cells}
          empty=${html`<${State} icon="cache" title="The cache is cold">
            Warm a snapshot before a job starts, or read through the cache endpoint.<//>`} /><//>`)}`;
}

export function Residency({ query: { bucket, prefix = '' }, may }) {
  const dataset = { bucket, prefix };
  const residency = useLoad(signal => admin('measure-cache', dataset, { signal }));
  return html`
    <form class="card filters" onSubmit=${submitted(values => go('residency', { bucket, ...values }))}>
      <${Field} label="Keys that start with" name="prefix" initial=${prefix}
        placeholder="Empty for the whole dataset" />
      <button>Measure</button>
    </form>
    ${residency.error?.code === 'NoSuchKey' ? html`<${State} icon="cache" title="There is nothing to cache here" />`
      : showUnlessOff(residency, data => html`
      <div class="stats">
        <${Stat} label="In the cache" value=${percent(data.residentBytes, data.bytes)}>
          <${Meter} part=${data.residentBytes} whole=${data.bytes} label="Resident" /><//>
        <${Stat} label="Dataset" value=${bytes(data.bytes)}><small>${counted(data.objects, 'object')}</small><//>
        <${Stat} label="Pinned" value=${bytes(data.pinnedBytes)}><small>Never pushed out</small><//>
        <${HitRate} ...${data} />
      </div>
      <div class="row">
        <${Button} kind="primary" icon="cache" allowed=${may('tarn:WarmCache')} onClick=${() => warm(dataset)}>Warm<//>
        <${Button} allowed=${may('tarn:UnpinCache')} onClick=${() =>
          letGo('unpin-cache', 'Unpin', 'It stays in the cache until other reads need the room.', dataset)}>Unpin<//>
        <${Button} allowed=${may('tarn:EvictCache')} onClick=${() =>
          letGo('evict-cache', 'Evict', 'Its copies leave the cache now. The objects are not touched.',
            dataset)}>Evict<//>
      </div>`)}`;
}
