#nullable enable
using Kagami.Wire;

namespace Kagami
{
    /// <summary>What is left to apply of one frame, or some unreliable calls that came after it.</summary>
    internal sealed class DelayedFrame
    {
        public readonly Frame Frame = new();

        /// <summary>The bytes that the frame's values and calls alias.</summary>
        public readonly WireWriter Payload = new();

        /// <summary>The world's count of pending spawns, once it is applied.</summary>
        public int Pending;
        public long Bytes;
    }
}
