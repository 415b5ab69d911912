using System;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Threading.Tasks;

namespace Kagami.Tests
{
    /// <summary>Marks a public static method with no parameters as a test. It returns void or a Task.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    public sealed class TestAttribute : Attribute
    {
        /// <summary>How long the test may take before it counts as hung.</summary>
        public int Seconds { get; set; } = 60;

        /// <summary>Runs only when an argument names it, as a benchmark should.</summary>
        public bool Explicit { get; set; }

        /// <summary>Leaves the test out on Mono, where it would show nothing new.</summary>
        public bool DotNetOnly { get; set; }
    }

    /// <summary>Runs the tests whose "Class.Method" contains one of the arguments, or all of them.</summary>
    internal static class Runner
    {
        public static bool OnMono { get; } = Type.GetType("Mono.Runtime") != null;

        private static int Main(string[] filters)
        {
            if (Conformance.Commands.Run(filters))
            {
                return 0;
            }

            var tests = (
                from type in typeof(Runner).Assembly.GetTypes()
                from method in type.GetMethods(BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance)
                let options = method.GetCustomAttribute<TestAttribute>()
                let name = type.Name + "." + method.Name
                where options != null && !(options.DotNetOnly && OnMono)
                where filters.Length == 0 ? !options.Explicit : filters.Any(f => name.Contains(f, StringComparison.OrdinalIgnoreCase))
                orderby name
                select (name, method, options)).ToList();

            int failed = 0;
            foreach (var (name, method, options) in tests)
            {
                var clock = Stopwatch.StartNew();
                string? failure = Run(method, options.Seconds);
                failed += failure == null ? 0 : 1;
                Console.WriteLine($"{(failure == null ? "ok  " : "FAIL")} {name} ({clock.ElapsedMilliseconds} ms){failure}");
            }
            Console.WriteLine($"{tests.Count - failed} passed and {failed} failed on {(OnMono ? "Mono" : ".NET")}");
            return failed == 0 && tests.Count > 0 ? 0 : 1;
        }

        private static string? Run(MethodInfo method, int seconds)
        {
            Task test = Task.Factory.StartNew(
                () => (method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null) as Task)?.GetAwaiter().GetResult(),
                TaskCreationOptions.LongRunning);
            try
            {
                return test.Wait(TimeSpan.FromSeconds(seconds)) ? null : $"\nstill running after {seconds} s";
            }
            catch (AggregateException e)
            {
                return "\n" + e.InnerException;
            }
        }
    }
}
