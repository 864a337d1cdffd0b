// Capacity nodes, their disks, repair, and the managers' members.

import { html, useRef } from '../libraries.js';
import { admin } from '../api.js';
import { ask } from '../dialog.js';
import { bytes, count, counted, duration, sum } from '../format.js';
import { Badge, Button, Card, Heading, Icon, Meter, Name, show, Stat, State, Table, useLoad } from '../ui.js';

const TONES = { up: 'good', down: 'bad', dead: 'bad', maintenance: 'warn', draining: 'warn' };
const CHANGES = {
  maintenance: ['Pause', 'Puts it in maintenance for a restart: its shards are not rebuilt meanwhile.'],
  drain: ['Drain', 'Moves all of its shards to other nodes, so that it can be removed.'],
  resume: ['Resume', 'Puts it back into ordinary service.'],
};

/** Nodes may share a disk, which must count once. */
export function capacityOf(nodes) {
  const disks = [...new Map(nodes.filter(node => node.totalBytes && !['down', 'dead'].includes(node.state))
    .map(node => [`${node.address} ${node.disk}`, node])).values()];
  const total = field => sum(disks, disk => disk[field]);
  return { disks: disks.length, totalBytes: total('totalBytes'), freeBytes: total('freeBytes') };
}

export const Health = ({ status: { problems } }) => html`
  <div class="notice health ${problems.length ? 'bad' : 'good'}" role="status">
    <${Icon} name=${problems.length ? 'warning' : 'check'} />
    <div><b>${problems.length ? 'The store needs attention' : 'The store is healthy'}</b>
      ${problems.map(problem => html`<p><${Name} text=${problem} /></p>`)}</div>
  </div>`;

function ChangeButton({ call, node, allowed }) {
  const [action, effect] = CHANGES[call];
  return html`<${Button} kind="small" allowed=${allowed} onClick=${() => ask({
    title: `${action} node ${node.number}`, body: html`<p>${effect}</p>`, action,
    run: () => admin(call, { target: String(node.number) }),
  })}>${action}<//>`;
}

function Repair({ backlog, containers }) {
  // The store knows what is left, not what there was: progress counts from the worst that this page has seen.
  const worst = useRef(0);
  const left = backlog.degraded + backlog.awaitingMove;
  worst.current = left && Math.max(worst.current, left);
  return html`
    <div class="stats">
      <${Stat} label="Repairs and moves" value=${left ? `${count(left)} left` : 'None due'}>
        ${left > 0 && html`<${Meter} part=${worst.current - left} whole=${worst.current} label="Repair progress" />`}
        <small>${counted(backlog.running, 'job')} running</small><//>
      <${Stat} label="Degraded containers" value="${count(backlog.degraded)} of ${count(containers)}">
        <small>${count(backlog.awaitingRepair)} due to be rebuilt</small><//>
      <${Stat} label="Unreadable containers" value=${count(backlog.unreadable)}>
        <small>${count(backlog.beyondRepair)} beyond repair</small><//>
      <${Stat} label="To be re-encoded" value=${count(backlog.awaitingReencoding)}>
        <small>${counted(backlog.filesToDelete, 'file')} to delete</small><//>
    </div>`;
}

function Tiers() {
  const report = useLoad(signal => admin('tier-status', {}, { signal }), [], 10_000).data;
  return report?.tiers.length > 1 && html`
    <${Card} title="Tiers" about="${counted(report.moving, 'container')} to move between them.">
      <${Table} columns=${['Tier', 'Scheme', '>Nodes', '>Stored', '>Free']} rows=${report.tiers} cells=${each => [
        html`<b>${each.tier}</b>`, each.scheme, count(each.nodes), bytes(each.storedBytes),
        each.tier === 'cold' ? '–' : bytes(each.freeBytes)]} /><//>`;
}

export function Nodes({ may }) {
  const status = useLoad(signal => admin('status', {}, { signal }), [], 3000);
  const nodeCells = node => [
    html`<b>${node.number}</b>`,
    html`<${Name} text=${node.path} /><small><${Name} text=${[node.address, node.rack, node.class, node.problem]
      .filter(Boolean).join(' · ')} /></small>`,
    html`<${Badge} tone=${TONES[node.state]}>${node.state}<//>
      ${node.downSeconds > 0 && html`<small>for ${duration(node.downSeconds)}</small>`}`,
    html`<${Meter} part=${node.totalBytes - node.freeBytes} whole=${node.totalBytes} label="Used" />
      <small>${bytes(node.freeBytes)} free</small>`,
    count(node.shards), bytes(node.storedBytes),
    (['maintenance', 'draining', 'drained'].includes(node.state) ? ['resume'] : ['maintenance', 'drain']).map(call =>
      html`<${ChangeButton} call=${call} node=${node} allowed=${may('tarn:ManageCluster')} />`),
  ];
  const memberCells = member => [
    member.manager, html`<${Name} text=${member.address || member.id} />`, member.leader ? 'Leader' : 'Follower',
    html`<${Badge} tone=${member.reachable ? 'good' : 'bad'}>${member.reachable ? 'up' : 'no answer'}<//>`,
    member.reachable ? count(member.lag) : '–',
  ];
  return html`
    <${Heading} title="Nodes" about="Where the bytes are, and what is being repaired." />
    ${show(status, data => html`
      <${Health} status=${data} />
      ${data.backlog && html`<${Repair} ...${data} />`}
      <${Card} title="Capacity nodes" about="Each is one folder of shards, usually a whole disk.">
        <${Table} columns=${['Node', 'Place', 'State', 'Disk', '>Shards', '>Sealed', '>']} rows=${data.nodes ?? []}
          cells=${nodeCells} empty=${html`<${State} icon="nodes" title="No node is known">
            Start one with the storage role.<//>`} /><//>
      ${may('tarn:GetTiers') && html`<${Tiers} />`}
      <${Card} title="Metadata" about="It stays available through the loss of ${counted(Math.max(0,
        data.metadataSurvives), 'member')}.">
        <${Table} columns=${['Manager', 'Member', 'Role', 'State', '>Entries behind']} cells=${memberCells}
          rows=${Object.entries(data.managers).flatMap(([manager, members]) =>
            members.map(each => ({ manager, ...each })))}
          empty=${html`<${State} icon="warning" tone="bad" title="Neither manager answers" />`} /><//>`)}`;
}
