import { html, useEffect, useState } from '../libraries.js';
import { admin } from '../api.js';
import { deriveKeys, session, setClock, signIn } from '../session.js';
import { Field, submitted } from '../ui.js';

const WRONG_KEYS = ['InvalidAccessKeyId', 'SignatureDoesNotMatch'];

export function SignIn() {
  const [{ busy, problem }, setState] = useState({});
  useEffect(() => {
    document.title = 'Sign in · Tarn';
    document.querySelector('input').focus();
  }, []);

  async function attempt({ accessKey, secretKey, token }) {
    setState({ busy: true });
    try {
      setClock(await fetch('./', { method: 'HEAD' }));
      const keys = deriveKeys(accessKey.trim(), secretKey, token.trim());
      await admin('own-rights', { actions: [] }, { keys });
      signIn(keys);
    } catch (error) {
      setState({ problem: WRONG_KEYS.includes(error.code) ? 'These keys are wrong, or no longer active.'
        : error.message });
    }
  }

  return html`
    <main class="gate">
      <form class="card" onSubmit=${submitted(attempt)}>
        <div class="brand"><img src="icon.svg" alt="" />Tarn</div>
        <div><h1>Sign in</h1><p class="quiet">Use the same keys as with any S3 client.</p></div>
        ${session.farewell && !problem && html`<p class="notice" role="status">${session.farewell}</p>`}
        <${Field} label="Access key" name="accessKey" autocomplete="username" required />
        <${Field} label="Secret key" name="secretKey" type="password" autocomplete="current-password" required />
        <details><summary>I have a role's session token</summary>
          <${Field} label="Session token" name="token" type="password" /></details>
        ${problem && html`<p class="notice bad" role="alert">${problem}</p>`}
        <button class="primary" disabled=${busy}>Sign in</button>
        <small>Your secret key is neither sent nor stored.</small>
      </form>
    </main>`;
}
