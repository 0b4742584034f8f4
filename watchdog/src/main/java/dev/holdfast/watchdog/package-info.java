/**
 * The watchdog's entry point, its settings and its loop. The watchdog knows no device family.
 *
 * <p>The thread "main" runs the loop and owns the history, and each call that it makes has a
 * deadline. The watches and gRPC's event loop only wake it. Writes to the API server have threads
 * of their own, so that an outage there delays no repair. HTTP requests and commands are answered
 * from the loop's latest result, in StatusStore.
 */
package dev.holdfast.watchdog;
