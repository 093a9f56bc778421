/** The environment of an HTTP destination's function. */
export const DestinationEnv = {
  name: 'DESTINATION_NAME',
  url: 'DESTINATION_URL',
  secret: 'DESTINATION_SECRET_ID',
} as const;

export const isLoopback = (url: string): boolean =>
  URL.canParse(url) && ['localhost', '127.0.0.1', '[::1]'].includes(new URL(url).hostname);
