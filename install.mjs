// Lets `npm start` and `npm test` work on a fresh clone: installs when node_modules is missing or behind the lockfile.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const packagesIn = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {});
const installed = packagesIn('node_modules/.package-lock.json');
const isMissing = ([path, wanted]) => path !== '' && !wanted.optional && installed[path]?.version !== wanted.version;

if (Object.entries(packagesIn('package-lock.json')).some(isMissing)) {
  console.log('Installing dependencies...');
  execSync('npm ci --include=dev --ignore-scripts --loglevel=error', { stdio: 'inherit' });
}
