// The frame around the pages, and the choice of page by the address.

import { html, render, useEffect, useLayoutEffect, useRef, useState } from './libraries.js';
import { admin } from './api.js';
import { closeDialog } from './dialog.js';
import { link, time } from './format.js';
import { now, session, signOut } from './session.js';
import { Button, Icon, Name, show, State, useEvent, useLoad } from './ui.js';
import { dropUploads, Tray } from './uploads.js';
import { Audit } from './pages/audit.js';
import { BucketFrame } from './pages/bucket.js';
import { Buckets } from './pages/buckets.js';
import { Cache, Residency } from './pages/cache.js';
import { Compare } from './pages/compare.js';
import { Copies } from './pages/copies.js';
import { Files } from './pages/files.js';
import { Lineage } from './pages/lineage.js';
import { Nodes } from './pages/nodes.js';
import { ObjectPage } from './pages/object.js';
import { Overview } from './pages/overview.js';
import { Qos } from './pages/qos.js';
import { SignIn } from './pages/sign-in.js';
import { Snapshots } from './pages/snapshots.js';
import { Users } from './pages/users.js';

const PAGES = [
  { page: 'overview', title: 'Overview', icon: 'overview', View: Overview, needs: 'tarn:GetStatus' },
  { page: 'buckets', title: 'Buckets', icon: 'bucket', View: Buckets },
  { page: 'cache', title: 'Cache', icon: 'cache', View: Cache, needs: 'tarn:GetCacheStatus' },
  { page: 'nodes', title: 'Nodes', icon: 'nodes', View: Nodes, needs: 'tarn:GetStatus' },
  { page: 'copies', title: 'Copies', icon: 'copies', View: Copies, needs: 'tarn:ListMirrors' },
  { page: 'users', title: 'Users', icon: 'user', View: Users, needs: 'iam:ListUsers' },
  { page: 'qos', title: 'QoS', icon: 'qos', View: Qos, needs: 'tarn:ListQos' },
  { page: 'audit', title: 'Audit trail', icon: 'audit', View: Audit, needs: 'tarn:GetAuditLines' },
];
const BUCKET_PAGES = new Map(Object.entries({
  files: Files, object: ObjectPage, snapshots: Snapshots, compare: Compare, lineage: Lineage, residency: Residency,
}));
const ACTIONS = [...PAGES.flatMap(each => each.needs ?? []),
  'tarn:ManageCluster', 'tarn:GetTiers', 'tarn:CreateBackup', 'tarn:PutQos', 'tarn:DeleteQos'];
const THEME = 'tarn-theme';

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  dataset.theme = (dataset.theme || system) === 'dark' ? 'light' : 'dark';
  localStorage.setItem(THEME, dataset.theme === system ? '' : dataset.theme);
  dispatchEvent(new Event('theme'));
}

function Frame({ me }) {
  const [hash, setHash] = useState(location.hash);
  const main = useRef();
  useEvent('hashchange', () => setHash(location.hash));
  const may = action => me.allowed.includes(action);
  const offered = PAGES.filter(each => !each.needs || may(each.needs));
  const [, named, search] = /^#?\/?([^?]*)\??(.*)/.exec(hash);
  const page = named || offered[0].page;
  const query = Object.fromEntries(new URLSearchParams(search));
  // With a slash in its name, a link could have a call on the bucket land on an object.
  const InBucket = /^[^/]+$/.test(query.bucket ?? '') && BUCKET_PAGES.get(page);
  const section = PAGES.find(each => each.page === (InBucket ? 'buckets' : page));
  const toContent = event => {
    event?.preventDefault();
    main.current.focus({ preventScroll: true });
  };
  useLayoutEffect(() => {
    document.title = `${InBucket ? query.bucket : section?.title ?? 'Not found'} · Tarn`;
    closeDialog();
    scrollTo(0, 0);
    if (!main.current.contains(document.activeElement)) toContent();
  }, [hash]);

  return html`
    <a class="skip" href="#" onClick=${toContent}>Skip to the content</a>
    <nav class="side" aria-label="Main">
      <a class="brand" href="#/"><img src="icon.svg" alt="" />Tarn</a>
      ${offered.map(each => html`<a href=${link(each.page)} aria-current=${each === section ? 'page' : undefined}>
        <${Icon} name=${each.icon} />${each.title}</a>`)}
      <div class="me">
        <div title="${me.arn}, until ${time(session.keys.expires * 1000)}">
          <small>Signed in as</small><${Name} text=${me.name} /></div>
        <${Button} kind="plain" icon="theme" label="Switch between light and dark" onClick=${switchTheme} />
        <${Button} kind="plain" icon="leave" label="Sign out" onClick=${() => signOut('')} />
      </div>
    </nav>
    <main ref=${main} tabindex="-1">
      ${InBucket ? html`<${BucketFrame} page=${page} query=${query} View=${InBucket} />`
        : section ? html`<${section.View} query=${query} may=${may} />`
          : html`<${State} icon="warning" title="There is no such page"><a href="#/">Go to the start</a><//>`}
    </main>
    <${Tray} />`;
}

function SignedIn() {
  const me = useLoad(() => admin('own-rights', { actions: ACTIONS }));
  const last = useRef();
  useEffect(() => {
    const timer = setInterval(() => now() >= session.keys?.expires * 1000 && signOut('Your session has expired.'),
      1000);
    return () => {
      clearInterval(timer);
      closeDialog();
      dropUploads();
    };
  }, []);
  useEffect(() => {
    if (me.error?.code === 'SignatureDoesNotMatch') signOut('Your secret key has been changed.');
  }, [me.error]);
  // An outage is for the pages to report, within the frame.
  last.current = me.data ?? last.current;
  return show(last.current ? { data: last.current } : me, data => html`<${Frame} me=${data} />`);
}

function App() {
  const [, redraw] = useState();
  useEvent('session', () => redraw({}));
  return session.keys ? html`<${SignedIn} key=${session.keys.token} />` : html`<${SignIn} />`;
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? '';
render(html`<${App} />`, document.getElementById('app'));
