#nullable enable
using System;
using Kagami.Serialization;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>What explains a correction. If several causes do, it is the last of them in this list.</summary>
    public enum CorrectionCause
    {
        /// <summary>The same inputs gave another result, as at an unknown wall.</summary>
        Mispredicted = 1,

        /// <summary>The server skipped inputs, or stepped without them.</summary>
        LateInputs = 2,

        /// <summary>Something other than the step wrote to the object.</summary>
        ChangedByServer = 3,
        Teleported = 4,
    }

    /// <summary>A time that the server's state of a predicted object was not the client's.</summary>
    public readonly struct Correction
    {
        internal Correction(CorrectionCause cause, double distance) => (Cause, Distance) = (cause, distance);

        public CorrectionCause Cause { get; }

        /// <summary>How far the two positions were apart. It is 0 if only a rotation or a field differed.</summary>
        public double Distance { get; }
    }

    /// <summary>The game's code for one predicted type.</summary>
    internal abstract class Predictor
    {
        protected Predictor(ObjectType type, byte[] layout) => (Type, Layout) = (type, layout);

        public ObjectType Type { get; }

        /// <summary>The input's fields, as the server is told them.</summary>
        public byte[] Layout { get; }

        public abstract void Sample(NetworkIdentity target, WireWriter values);

        public abstract void Step(NetworkIdentity target, ArraySegment<byte> values, double seconds);
    }

    internal sealed class Predictor<T, TInput> : Predictor
        where T : NetworkIdentity
        where TInput : struct, INetworkInput
    {
        private readonly InputSerializer serializer = new();
        private readonly Action<T, TInput, double> step;
        private readonly Func<T, TInput> sample;

        public Predictor(ObjectType type, Action<T, TInput, double> step, Func<T, TInput> sample)
            : base(type, new InputSerializer().Describe<TInput>()) => (this.step, this.sample) = (step, sample);

        public override void Sample(NetworkIdentity target, WireWriter values) => serializer.Write(values, sample((T)target));

        // The step gets the input as it travels, so that both sides have the very same numbers.
        public override void Step(NetworkIdentity target, ArraySegment<byte> values, double seconds) =>
            step((T)target, serializer.Read<TInput>(values), seconds);
    }
}
