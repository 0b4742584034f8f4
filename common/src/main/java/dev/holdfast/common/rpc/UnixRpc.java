package dev.holdfast.common.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.HandlerRegistry;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollDomainDatagramChannel;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** gRPC over Unix sockets, all on one event loop. Handlers run on that loop and must not block. */
public final class UnixRpc implements AutoCloseable {
  private static final int MAX_PATH_BYTES = 107;
  // A pod-resources reply covers every plugin and repeats the resource's name for each device.
  private static final int MAX_REPLY_BYTES = 64 << 20;

  // A fixed window, because gRPC tunes one by sending a ping after every message.
  private static final int WINDOW_BYTES = 1 << 20;

  private final EventLoopGroup group =
      new MultiThreadIoEventLoopGroup(
          1, new DefaultThreadFactory("event-loop", true), EpollIoHandler.newFactory());

  public ScheduledExecutorService loop() {
    return group.next();
  }

  /** Throws unless the caller is on the event loop. */
  public void checkOnLoop() {
    if (!group.next().inEventLoop()) {
      throw new IllegalStateException("must be called on the event loop");
    }
  }

  /** Throws if the caller, which is about to block, is on the event loop. */
  public void checkOffLoop() {
    if (group.next().inEventLoop()) {
      throw new IllegalStateException("would block the event loop");
    }
  }

  /**
   * Listens on the path, which is unlinked when the server shuts down. The caller waits while the
   * event loop binds the socket. Netty binds and unlinks only there; each is one system call.
   */
  public Server serve(Path socket, ServerServiceDefinition... services) throws IOException {
    return serverOn(socket).addServices(List.of(services)).build().start();
  }

  /** The same for services that are added later. */
  public Server serve(Path socket, HandlerRegistry services) throws IOException {
    return serverOn(socket).fallbackHandlerRegistry(services).build().start();
  }

  private NettyServerBuilder serverOn(Path socket) throws IOException {
    checkOffLoop();
    if (socket.toString().getBytes(UTF_8).length > MAX_PATH_BYTES) {
      throw new IOException(
          socket
              + " is longer than the "
              + MAX_PATH_BYTES
              + " bytes that a socket's path may have; use a shorter directory");
    }
    return NettyServerBuilder.forAddress(new DomainSocketAddress(socket.toString()))
        .channelType(EpollServerDomainSocketChannel.class)
        .bossEventLoopGroup(group)
        .workerEventLoopGroup(group)
        .withChildOption(ChannelOption.SO_KEEPALIVE, null)
        .flowControlWindow(WINDOW_BYTES)
        .directExecutor();
  }

  public ManagedChannel connect(Path socket) {
    return NettyChannelBuilder.forAddress(
            new DomainSocketAddress(socket.toString()), InsecureChannelCredentials.create())
        .channelType(EpollDomainSocketChannel.class, DomainSocketAddress.class)
        .eventLoopGroup(group)
        .withOption(ChannelOption.SO_KEEPALIVE, null)
        .flowControlWindow(WINDOW_BYTES)
        // The default is the socket's path, which is not a valid HTTP/2 authority.
        .overrideAuthority("localhost")
        .maxInboundMessageSize(MAX_REPLY_BYTES)
        .disableRetry()
        .directExecutor()
        .offloadExecutor(Runnable::run)
        .build();
  }

  /**
   * The process that listens on a socket, as the kernel reports it. Works on a stopped process, and
   * is empty for one in another PID namespace.
   */
  public OptionalInt listenerPid(Path socket) {
    checkOffLoop();
    ChannelFuture connected =
        new Bootstrap()
            .group(group)
            .channel(EpollDomainSocketChannel.class)
            .handler(new ChannelInboundHandlerAdapter())
            .connect(new DomainSocketAddress(socket.toString()))
            .awaitUninterruptibly();
    try {
      int pid =
          connected.isSuccess()
              ? ((EpollDomainSocketChannel) connected.channel()).peerCredentials().pid()
              : 0;
      return pid > 0 ? OptionalInt.of(pid) : OptionalInt.empty();
    } catch (IOException e) {
      return OptionalInt.empty();
    } finally {
      connected.channel().close().awaitUninterruptibly();
    }
  }

  /**
   * Sends one datagram, and returns whether it went out. A leading NUL makes the address abstract.
   */
  public boolean send(String address, String text) {
    checkOffLoop();
    ChannelFuture connected =
        new Bootstrap()
            .group(group)
            .channel(EpollDomainDatagramChannel.class)
            .handler(new ChannelInboundHandlerAdapter())
            .connect(new DomainSocketAddress(address))
            .awaitUninterruptibly();
    try {
      ChannelFuture sent = connected.channel().writeAndFlush(Unpooled.copiedBuffer(text, UTF_8));
      return sent.awaitUninterruptibly(1, TimeUnit.SECONDS) && sent.isSuccess();
    } finally {
      connected.channel().close().awaitUninterruptibly();
    }
  }

  @Override
  public void close() {
    group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
  }
}
