#nullable enable
using System;
using System.Diagnostics;
using System.IO;
using System.Threading;

namespace Kagami.Transport
{
    /// <summary>The transports' clock. All their times are milliseconds.</summary>
    internal static class Millis
    {
        public const double Never = double.PositiveInfinity;
        private static readonly Stopwatch Watch = Stopwatch.StartNew();

        public static double Now => Watch.Elapsed.TotalMilliseconds;

        /// <summary>Unlike TimeSpan.FromMilliseconds on Mono, it keeps fractions. A negative time becomes zero.</summary>
        public static TimeSpan ToTimeSpan(double millis) => new TimeSpan((long)(Math.Max(0, millis) * TimeSpan.TicksPerMillisecond));
    }

    /// <summary>Carries a close reason out of code that reads or writes.</summary>
    internal sealed class LinkException : IOException
    {
        public LinkException(CloseError error) : base(error.ToString()) => Error = error;

        public LinkException(CloseReason reason, string text) : this(new CloseError(reason, text)) { }

        public CloseError Error { get; }

        /// <summary>Finds the reason in an exception, which TLS may have wrapped.</summary>
        public static CloseError Explain(Exception thrown) => thrown switch
        {
            LinkException link => link.Error,
            { InnerException: Exception inner } => Explain(inner),
            _ => new CloseError(CloseReason.Network, thrown.Message),
        };
    }

    internal static class Background
    {
        /// <summary>Runs work on a thread that does not keep the process alive. An exception goes to fail, since it would end the game.</summary>
        public static void Start(string name, Action work, Action<CloseError> fail) => new Thread(() =>
        {
            try
            {
                work();
            }
            catch (Exception e)
            {
                fail(LinkException.Explain(e));
            }
        })
        { Name = "Kagami " + name, IsBackground = true }.Start();
    }
}
