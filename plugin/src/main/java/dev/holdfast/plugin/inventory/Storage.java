package dev.holdfast.plugin.inventory;

import dev.holdfast.common.files.StateFile;
import dev.holdfast.common.text.JsonValue;
import java.nio.file.Path;

/** Where the inventory keeps one kind of memory between runs. */
public interface Storage {
  /** For {@code check}, which neither reads nor writes the node's state. */
  Storage NONE =
      new Storage() {
        @Override
        public JsonValue read() {
          return JsonValue.ABSENT;
        }

        @Override
        public void write(Object data) {}
      };

  JsonValue read();

  void write(Object data);

  static Storage in(Path stateDir, String name) {
    StateFile file = new StateFile(stateDir, name);
    return new Storage() {
      @Override
      public JsonValue read() {
        return file.read();
      }

      @Override
      public void write(Object data) {
        file.write(data);
      }
    };
  }
}
