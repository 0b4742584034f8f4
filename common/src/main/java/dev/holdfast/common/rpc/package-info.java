/**
 * gRPC over Unix sockets, on one event loop. No other package uses Netty.
 *
 * <p>May use {@code text}.
 */
package dev.holdfast.common.rpc;
