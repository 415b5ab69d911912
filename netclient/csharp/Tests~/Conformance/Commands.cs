using System.Linq;

namespace Kagami.Tests.Conformance
{
    /// <summary>What the test program does for the Go tests in internal/testing/csharp.</summary>
    internal static class Commands
    {
        /// <summary>Returns false if the arguments are no command.</summary>
        public static bool Run(string[] arguments)
        {
            switch (arguments.ElementAtOrDefault(0) == "--driver" ? arguments[1] : null)
            {
                case "replay":
                    Replay.Folder(arguments[2]);
                    return true;
                case "live":
                    Live.Play(arguments.ElementAtOrDefault(2));
                    return true;
                case "damage":
                    Damage.Folder(arguments[2], rounds: int.Parse(arguments[3]));
                    return true;
                case "town":
                    Town.Measure(arguments[2]);
                    return true;
                default:
                    return false;
            }
        }
    }
}
