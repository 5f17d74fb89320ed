import type { JSX } from 'preact';
import { hasToken, saveToken } from '../api.ts';
import { refreshAll } from '../live.ts';

export function SignIn({ refusal }: { refusal: string }): JSX.Element {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    saveToken(new FormData(event.target as HTMLFormElement).get('token') as string);
    refreshAll();
  };
  return (
    <form class="sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      <p>
        <code>cniwatch ui</code> opens this page signed in. Or give a reader's token; it is kept until this tab closes.
      </p>
      <input name="token" type="password" aria-label="Token" autocomplete="off" pattern="\s*[!-~]+\s*" required />
      <button type="submit">Sign in</button>
      {hasToken() && (
        <p class="notice bad" role="alert">
          Refused: {refusal}.
        </p>
      )}
    </form>
  );
}
