# What ProGuard must keep of the jars. ReflectionRules adds the methods and classes that a library names in a string.

# It only removes. Every method that stays has its name, its instructions and its line numbers.
-dontoptimize
-keep,allowshrinking class ** { *; }
-keeppackagenames
-keepattributes !LocalVariable*Table,!RuntimeInvisible*,!SourceDebugExtension,!MethodParameters,*
# The libraries refer to many optional ones, which are not here.
-dontwarn !dev.holdfast.**,**
-dontnote

-keep class dev.holdfast.*.Main { public static void main(java.lang.String[]); }

# Protobuf, Gson and the field updaters find fields by name, and a field costs next to nothing.
-keepclassmembers class * {
  <fields>;
  <init>();
  native <methods>;
}
-keepclassmembers enum * {
  public static **[] values();
  public static ** valueOf(java.lang.String);
}
# Netty's native library binds to these as it loads.
-keep class io.netty.channel.epoll.Native*, io.netty.channel.epoll.LinuxSocket, io.netty.channel.DefaultFileRegion { *; }
-keep class io.netty.channel.unix.*, io.netty.channel.ChannelException { *; }
