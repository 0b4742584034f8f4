package dev.holdfast.watchdog.kube;

import java.io.IOException;
import java.time.Duration;

/** A request that failed. {@code code} is the HTTP status, or 0 if there was no answer. */
final class ApiFailure extends IOException {
  private static final long serialVersionUID = 1;
  private final int code;
  private final Duration retryAfter;

  ApiFailure(int code, String message) {
    this(code, message, Duration.ZERO);
  }

  ApiFailure(int code, String message, Duration retryAfter) {
    super(message);
    this.code = code;
    this.retryAfter = retryAfter;
  }

  int code() {
    return code;
  }

  /** How long the server asked the client to wait; zero if it did not. */
  Duration retryAfter() {
    return retryAfter;
  }

  /** Whether the server refused the pod's token, or RBAC refused the request. */
  boolean isDenial() {
    return code == 401 || code == 403;
  }

  /** The server's answer, and what to do. {@code grant} is the advice unless the token is bad. */
  String withFix(String grant) {
    String newToken =
        "This pod's token is no longer valid, as after its service account was deleted. Make sure"
            + " that the account exists, and delete this pod";
    return getMessage() + ". " + (code == 401 ? newToken : grant);
  }

  /** Whether the server was unreachable or overloaded, so that the same request may yet succeed. */
  boolean isTransient() {
    return code == 0 || code == 429 || code >= 500;
  }
}
