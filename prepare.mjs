// Makes the dist/ that is shipped: a clean build with type declarations. npm runs it to pack, and to install from git.
import { execSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';

// npm also runs it after installing the checkout's own dependencies, where `--omit=dev` leaves nothing to build with.
const { npm_command: command, npm_config_local_prefix: project } = process.env;
const isOwnInstall = ['ci', 'install'].includes(command) && project === process.cwd();

if (!isOwnInstall || existsSync('node_modules/esbuild')) {
  rmSync('dist', { recursive: true, force: true });
  // Standard output belongs to `npm pack`, which prints the tarball's name there.
  execSync('node install.mjs && node build.mjs && tsc --project tsconfig.types.json', { stdio: ['ignore', 2, 2] });
}
