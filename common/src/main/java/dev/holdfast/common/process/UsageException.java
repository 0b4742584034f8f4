package dev.holdfast.common.process;

/** A command line that cannot be used. The message is for the user. */
public final class UsageException extends Exception {
  private static final long serialVersionUID = 1;

  public UsageException(String message) {
    super(message);
  }
}
