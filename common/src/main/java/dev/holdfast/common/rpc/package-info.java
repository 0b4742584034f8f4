/** gRPC over Unix sockets, on one event loop. No other package uses Netty. */
package dev.holdfast.common.rpc;
