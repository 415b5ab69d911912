#nullable enable
using System;

namespace Kagami
{
    /// <summary>A link as the client sees it now. A figure that a transport cannot measure is zero.</summary>
    public readonly struct LinkQuality
    {
        public LinkQuality(TimeSpan rtt, TimeSpan jitter, double loss, int backlogBytes, TimeSpan backlog, TimeSpan silence)
        {
            Rtt = rtt;
            Jitter = jitter;
            Loss = loss;
            BacklogBytes = backlogBytes;
            Backlog = backlog;
            Silence = silence;
        }

        /// <summary>The smoothed round trip.</summary>
        public TimeSpan Rtt { get; }

        /// <summary>The round trip's mean deviation.</summary>
        public TimeSpan Jitter { get; }

        /// <summary>The fraction of recent datagrams that were lost. TCP and WebSocket show loss as jitter.</summary>
        public double Loss { get; }

        /// <summary>How much was sent that the server is not yet known to have.</summary>
        public int BacklogBytes { get; }

        /// <summary>How long the oldest of those bytes has waited, beyond a healthy round trip.</summary>
        public TimeSpan Backlog { get; }

        /// <summary>How long ago anything came from the server. 750 ms means an interruption.</summary>
        public TimeSpan Silence { get; }
    }
}
