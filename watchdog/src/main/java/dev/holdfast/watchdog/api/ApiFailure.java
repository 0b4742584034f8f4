package dev.holdfast.watchdog.api;

import java.io.IOException;

/** A request that failed. {@code code} is the HTTP status, or 0 if there was no answer. */
public final class ApiFailure extends IOException {
  private static final long serialVersionUID = 1;
  private final int code;

  ApiFailure(int code, String message) {
    super(message);
    this.code = code;
  }

  public int code() {
    return code;
  }
}
