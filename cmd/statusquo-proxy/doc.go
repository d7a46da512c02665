// Command statusquo-proxy skips the needless writes of a controller in any language.
// It is a reverse proxy on loopback, in front of the transport of package clientgo.
// Run it with --help for the flags, and see docs/proxy.md for a guide.
//
// # Requests
//
//   - A watch allows skips whether it runs over HTTP or over WebSocket.
//   - While the API server is away, a caller over HTTP/1.1 loses its connection. Over HTTP/2
//     it gets a 503, or a 429 for a watch, after which client-go resumes.
//   - A write that the server turns away with a GOAWAY is sent again.
//   - To bound memory, three writes of over 256 KiB are in flight at a time, and 16 of over
//     16 KiB. The proxy also runs with GOGC=25: set a higher value to trade memory for CPU.
//
// # Signals
//
// On SIGTERM the proxy ends the watches, drops the writes that it has deferred, and waits
// up to 25 seconds for other requests.
//
// If it runs a command, it forwards signals and serves until the command exits. In a
// terminal's foreground it does not forward SIGINT or SIGQUIT, since the terminal sends
// those to the command too. Use SIGTERM with kill.
package main
