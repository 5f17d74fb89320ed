import { writeFile } from 'node:fs/promises';
import { CAUSES_PAGE, causesPage } from './causes-page.ts';

await writeFile(CAUSES_PAGE, await causesPage());
