package dev.holdfast.common.log;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;

/** Writes each record as one line on standard error. */
final class LineLogger extends LegacyAbstractLogger {
  private static final long serialVersionUID = 1;
  private final boolean isHoldfast;

  LineLogger(String name) {
    this.name = name;
    this.isHoldfast = name.startsWith("dev.holdfast.");
  }

  private boolean enabled(Level level) {
    Level threshold = LogSettings.current().level();
    boolean wanted = isHoldfast || level == Level.ERROR || threshold == Level.TRACE;
    return wanted && level.toInt() >= threshold.toInt();
  }

  @Override
  public boolean isTraceEnabled() {
    return enabled(Level.TRACE);
  }

  @Override
  public boolean isDebugEnabled() {
    return enabled(Level.DEBUG);
  }

  @Override
  public boolean isInfoEnabled() {
    return enabled(Level.INFO);
  }

  @Override
  public boolean isWarnEnabled() {
    return enabled(Level.WARN);
  }

  @Override
  public boolean isErrorEnabled() {
    return enabled(Level.ERROR);
  }

  @Override
  protected @Nullable String getFullyQualifiedCallerName() {
    return null;
  }

  @Override
  protected void handleNormalizedLoggingCall(
      Level level,
      @Nullable Marker marker,
      String pattern,
      Object @Nullable [] arguments,
      @Nullable Throwable bug) {
    StringWriter message =
        new StringWriter().append(MessageFormatter.basicArrayFormat(pattern, arguments));
    if (bug != null) {
      bug.printStackTrace(new PrintWriter(message.append(": ")));
    }
    String source = name.substring(name.lastIndexOf('.') + 1);
    System.err.println(
        LogSettings.current().line(Instant.now(), level, source, message.toString()));
  }
}
