// The one modal dialog. Every change that the console makes, but for uploads, is confirmed and run in it.

import { html, render, useLayoutEffect, useRef, useState } from './libraries.js';
import { bytes } from './format.js';
import { Button, Meter, Name, refresh, submitted } from './ui.js';

const holder = document.getElementById('dialog');

/**
 * Shows the body, and on `action` calls `run` with its fields and the options for a long admin call. The dialog then
 * closes, unless `run` returns something to show.
 */
export function ask(question) {
  closeDialog();
  render(html`<${Dialog} ...${question} />`, holder);
}

export function closeDialog() {
  holder.firstChild?.close();
  render(null, holder);
}

function Dialog({ title, body, action, danger, run }) {
  const element = useRef();
  const [control] = useState(new AbortController());
  const [{ busy, progress, error, result }, setState] = useState({});
  useLayoutEffect(() => {
    element.current.showModal();
    return () => control.abort();
  }, []);
  useLayoutEffect(() => {
    const dialog = element.current;
    if (!busy && !dialog.contains(document.activeElement)) dialog.querySelector('input, button').focus();
  }, [busy]);

  async function start(values) {
    setState({ busy: true });
    try {
      const onProgress = line => setState({ busy: true, progress: line });
      const outcome = await run(values, { signal: control.signal, onProgress });
      // A template's result has `props`; an API's answer is not for showing.
      if ([outcome].flat().some(part => part?.props)) setState({ result: outcome });
      else if (!control.signal.aborted) closeDialog();
    } catch (failure) {
      setState({ error: failure });
    }
    refresh();
  }

  const asking = run && !result;
  const cancel = event => {
    event.preventDefault();
    closeDialog();
  };
  return html`
    <dialog ref=${element} onCancel=${cancel} aria-labelledby="dialog-title">
      <form onSubmit=${submitted(values => asking && !busy && start(values))}>
        <h2 id="dialog-title">${title}</h2>
        <fieldset disabled=${busy} key=${Boolean(result)}>${result ?? body}</fieldset>
        ${progress?.totalBytes > 0 && html`<div role="status">
          <${Meter} part=${progress.doneBytes} whole=${progress.totalBytes} label="Progress" />
          <small>${bytes(progress.doneBytes)} of ${bytes(progress.totalBytes)}</small></div>`}
        ${error && html`<p class="notice bad" role="alert"><${Name} text=${error.message} /></p>`}
        <div class="row end">
          <${Button} onClick=${cancel}>${asking && !busy ? 'Cancel' : 'Close'}<//>
          ${asking && html`<button class=${danger ? 'danger' : 'primary'} disabled=${busy}>
            ${busy ? 'Working…' : action}</button>`}
        </div>
      </form>
    </dialog>`;
}
