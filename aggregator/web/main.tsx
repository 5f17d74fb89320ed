import { render } from 'preact';
import { App } from './app.tsx';
import './styles/theme.css';
import './styles/layout.css';
import './styles/parts.css';

render(<App />, document.body);
