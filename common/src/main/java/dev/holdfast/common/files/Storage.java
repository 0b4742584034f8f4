package dev.holdfast.common.files;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.holdfast.common.text.JsonValue;

/** Where a process keeps one kind of state between runs. */
public interface Storage {
  /** Neither reads nor writes the node's state. */
  Storage NONE =
      new Storage() {
        @Override
        public JsonValue read() {
          return JsonValue.ABSENT;
        }

        @Override
        public boolean write(Object data) {
          return true;
        }
      };

  /** The stored data; absent if there is none that this version can read. */
  JsonValue read();

  /** Returns whether the data was stored. If not, {@link StateDirectory#flush} tries again. */
  @CanIgnoreReturnValue
  boolean write(Object data);
}
