import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const forbid = (regex, message) => ({ 'no-restricted-imports': ['error', { patterns: [{ regex, message }] }] });

export default defineConfig(
  { ignores: ['dist', 'cdk.out', '.webhook-inbox'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { files: ['**/*.{mjs,cjs}'], languageOptions: { globals: { process: 'readonly', console: 'readonly' } } },
  {
    files: ['{bin,lib,lambda}/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  {
    files: ['lambda/**'],
    rules: forbid('^(aws-cdk-lib|constructs|(\\.\\./)+(lib|bin)/)', 'Handlers import neither CDK nor lib/.'),
  },
  {
    files: ['lambda/services/**'],
    rules: forbid(
      '^(aws-cdk-lib|constructs|\\.\\./\\.\\./)',
      'Services use only the public API: users copy them out of this repository.',
    ),
  },
  {
    files: ['lib/**'],
    ignores: ['lib/local/**'],
    rules: forbid('(^|/)local/', 'Only bin/ and tests import the local runner.'),
  },
);
