package dev.wireup.harness.product;

import static org.awaitility.Awaitility.await;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.ClassType;
import com.sun.jdi.IncompatibleThreadStateException;
import com.sun.jdi.Method;
import com.sun.jdi.ObjectReference;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.connect.ListeningConnector;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.ExceptionEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.ExceptionRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;

/** Looks at the threads of unchanged JVMs of the product, and throws errors in them, through JDI. */
final class Debugger implements AutoCloseable {
    private static final String PRODUCT = "dev.wireup.";

    private final ListeningConnector connector = Bootstrap.virtualMachineManager().listeningConnectors().stream()
            .filter(each -> each.transport().name().equals("dt_socket"))
            .findAny()
            .orElseThrow();
    private final Map<String, Connector.Argument> arguments = connector.defaultArguments();
    private final String port;
    private final List<VirtualMachine> jvms = new ArrayList<>();
    private final Map<VirtualMachine, ObjectReference> errors = new HashMap<>();
    private final Set<ThreadReference> yetToThrow = new HashSet<>();

    /** What a thread is doing: its JVM, in order of start, and its frames in the product, innermost first. */
    record Kind(int jvm, List<String> frames) {}

    Debugger() throws Exception {
        arguments.get("localAddress").setValue("127.0.0.1");
        arguments.get("timeout").setValue("60000");
        port = connector.startListening(arguments).replaceFirst(".*:", "");
    }

    /** The text of a {@code java} whose JVM waits for {@link #attachNextJvm}. */
    String javaScript() {
        return "#!/bin/sh\nexec " + System.getProperty("java.home")
                + "/bin/java -agentlib:jdwp=transport=dt_socket,address=127.0.0.1:" + port + " \"$@\"\n";
    }

    /** Makes its error at once, since JDI can call a constructor only on a thread that an event has stopped. */
    void attachNextJvm() throws Exception {
        VirtualMachine jvm = connector.accept(arguments);
        jvms.add(jvm);
        ClassPrepareRequest firstClass = jvm.eventRequestManager().createClassPrepareRequest();
        firstClass.addClassFilter(PRODUCT + "*");
        firstClass.enable();
        while (!errors.containsKey(jvm)) {
            EventSet events = jvm.eventQueue().remove();
            if (events.iterator().next() instanceof ClassPrepareEvent event) {
                firstClass.disable();
                // One that any call may throw, and that no code catches by name.
                var type = (ClassType)
                        jvm.classesByName("java.lang.StackOverflowError").get(0);
                Method constructor = type.concreteMethodByName("<init>", "()V");
                errors.put(jvm, type.newInstance(event.thread(), constructor, List.of(), 0));
                errors.get(jvm).disableCollection();
            }
            events.resume();
        }
    }

    /** The threads that are in the product's code, once two looks in a row have found the same. */
    Map<ThreadReference, Kind> threadsAtRest() {
        var last = new AtomicReference<Map<ThreadReference, Kind>>();
        return await().pollInSameThread().until(this::threads, now -> now.equals(last.getAndSet(now)));
    }

    private Map<ThreadReference, Kind> threads() throws IncompatibleThreadStateException {
        var threads = new HashMap<ThreadReference, Kind>();
        for (VirtualMachine jvm : jvms) {
            jvm.suspend();
            try {
                for (ThreadReference thread : jvm.allThreads()) {
                    List<String> frames = framesOf(thread);
                    if (!frames.isEmpty()) {
                        threads.put(thread, new Kind(jvms.indexOf(jvm), frames));
                    }
                }
            } finally {
                jvm.resume();
            }
        }
        return threads;
    }

    private static List<String> framesOf(ThreadReference thread) throws IncompatibleThreadStateException {
        return thread.frames().stream()
                .map(frame -> frame.location().method())
                .map(method -> method.declaringType().name() + "." + method.name())
                .filter(name -> name.startsWith(PRODUCT) && !name.contains("$$Lambda"))
                .toList();
    }

    /** A thread that is in a system call throws when that returns. */
    void throwIn(ThreadReference thread) throws Exception {
        VirtualMachine jvm = thread.virtualMachine();
        ObjectReference error = errors.get(jvm);
        ExceptionRequest thrown = jvm.eventRequestManager().createExceptionRequest(error.referenceType(), true, true);
        thrown.addThreadFilter(thread);
        thrown.addCountFilter(1);
        thrown.setSuspendPolicy(EventRequest.SUSPEND_NONE);
        thrown.enable();
        yetToThrow.add(thread);
        thread.stop(error);
    }

    boolean haveAllThrown() throws InterruptedException {
        for (VirtualMachine jvm : jvms) {
            for (EventSet events; (events = jvm.eventQueue().remove(1)) != null; ) {
                for (Event event : events) {
                    if (event instanceof ExceptionEvent exception) {
                        yetToThrow.remove(exception.thread());
                    }
                }
            }
        }
        return yetToThrow.isEmpty();
    }

    @Override
    public void close() throws Exception {
        connector.stopListening(arguments);
    }
}
