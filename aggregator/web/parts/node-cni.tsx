import type { JSX } from 'preact';
import type { CniFacts, PluginNeed } from '../../../core/model/facts.ts';
import { Section, Table, When } from './blocks.tsx';
import { Mark } from './mark.tsx';

const CHANGES_OPEN = 1;

function Diff({ diff }: { diff: string }): JSX.Element {
  const tones: Record<string, string> = { '+': 'good', '-': 'bad' };
  return (
    <pre>
      {diff.split('\n').map((line, at) => (
        <span key={at} class={`diff ${tones[line.charAt(0)] ?? ''}`}>
          {line}
        </span>
      ))}
    </pre>
  );
}

function FileRole({ file: { role, error } }: { file: CniFacts['files'][number] }): JSX.Element {
  return role === 'active' ? <Mark state={error ? 'failed' : 'active'} label="wins" /> : <Mark state={role} />;
}

export function CniConfig({ cni: { confDir, files, active, binaries, history } }: { cni: CniFacts }): JSX.Element {
  return (
    <>
      <Section title="CNI config" note={<code>{confDir}</code>}>
        {files.length === 0 ? (
          <p class="empty">The directory has no files.</p>
        ) : (
          <Table
            columns={['File', 'Role', 'Changed', 'Error']}
            rows={files.map((file) => [
              <code>{file.name}</code>,
              <FileRole file={file} />,
              <When time={file.modifiedAt} />,
              file.error,
            ])}
          />
        )}
        {active && (
          <details>
            <summary>The winning config, redacted</summary>
            <pre>{active.text}</pre>
          </details>
        )}
        {binaries.length > 0 && (
          <Table
            columns={['Binary', 'Role', 'State', 'Where']}
            rows={binaries.map(({ name, role, state, path, detail }) => [
              <code>{name}</code>,
              role,
              <Mark state={state} />,
              [path, detail].filter(Boolean).join(': '),
            ])}
          />
        )}
      </Section>
      <Section title="Config changes">
        {history.length === 0 && <p class="empty">None seen.</p>}
        {history.toReversed().map(({ time, file, change, diff }, at) => (
          <details key={`${time} ${file}`} open={at < CHANGES_OPEN}>
            <summary>
              <code>{file}</code> {change} <When time={time} />
            </summary>
            <Diff diff={diff} />
          </details>
        ))}
      </Section>
    </>
  );
}

export function PluginNeeds({ needs }: { needs: PluginNeed[] }): JSX.Element {
  return (
    <Section title="What the plugin needs">
      <Table
        columns={['State', 'Plugin', 'Needs', 'Detail']}
        rows={needs.map(({ plugin, kind, target, state, detail }) => [
          <Mark state={state} />,
          plugin,
          `${kind} ${target}`,
          detail,
        ])}
      />
    </Section>
  );
}
