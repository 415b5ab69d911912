#nullable enable
using System;
using Kagami.Serialization;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>The side of a <see cref="SyncVar{T}"/> that an owner's writes and prediction use.</summary>
    internal interface ISyncVar
    {
        /// <summary>The value follows the steps, and not the baseline.</summary>
        bool Predicted { set; }

        /// <summary>Returns the value to the baseline, and says whether the client may write it.</summary>
        void SetLocallyOwned(bool owned, bool announce);

        void WriteValue(WireWriter writer);

        void WriteBaseline(WireWriter writer);

        /// <summary>Takes an encoded value. No hook hears of it.</summary>
        void Load(ArraySegment<byte> encoded);

        /// <summary>Tells the hooks of the change since the field had an encoded value.</summary>
        void AnnounceSince(ArraySegment<byte> encoded);
    }

    /// <summary>One synced value, behind a property of a generated class.</summary>
    public sealed class SyncVar<T> : SyncField, ISyncVar
    {
        private readonly Codec<T> codec;
        private T current;

        /// <summary>What the server last sent.</summary>
        private T baseline;
        private bool locallyOwned;
        private bool predicted;

        /// <summary>A copy of the value as it was last written, which the game cannot change in place.</summary>
        private T written;
        private Listeners<Action<T, T>> hooks;
        private RefList<(T Old, T New)>? pending;

        public SyncVar(NetworkIdentity owner, string name, Codec<T> codec, SyncOptions options = SyncOptions.None)
            : base(owner, name, new Layout(codec.Kind), options)
        {
            this.codec = codec;
            current = baseline = written = codec.Zero();
        }

        /// <summary>Raised with the old and the new value, when the server's changes or it sets back a write of the client's.</summary>
        public event Action<T, T> Changed
        {
            add => hooks.Add(value);
            remove => hooks.Remove(value);
        }

        /// <summary>Setting it without the authority throws <see cref="InvalidOperationException"/>.</summary>
        public T Value
        {
            get => current;
            set
            {
                if (Owner.Replica is { Detached: false } replica)
                {
                    Write(replica, value);
                }

                current = value;
            }
        }

        /// <summary>The value at the moment that is drawn, if the field is tagged to be interpolated.</summary>
        public T Interpolated
        {
            get
            {
                if (Owner.Replica is not Replica replica || replica.FieldTracks?[Index] is not FieldTrack track)
                {
                    return current;
                }

                if (predicted && replica.Predicted is Predicted steps)
                {
                    return steps.TryDraw(this, out Components drawn) ? codec.FromComponents(drawn) : current;
                }

                if (replica.Owned && Is(SyncOptions.OwnerWrites))
                {
                    return current;
                }

                return codec.FromComponents(track.At(replica.World.Drawing.MomentOf(replica), codec.Kind, replica.Track));
            }
        }

        bool ISyncVar.Predicted
        {
            set => predicted = value;
        }

        void ISyncVar.SetLocallyOwned(bool owned, bool announce)
        {
            T old = current;
            (current, written, locallyOwned) = (owned ? Unshared(baseline) : baseline, baseline, owned);
            if (announce)
            {
                Announce(old, baseline);
            }
        }

        void ISyncVar.WriteValue(WireWriter writer) => codec.WriteField(writer, current);

        void ISyncVar.WriteBaseline(WireWriter writer) => codec.WriteField(writer, baseline);

        void ISyncVar.Load(ArraySegment<byte> encoded) => current = codec.DecodeField(encoded);

        void ISyncVar.AnnounceSince(ArraySegment<byte> encoded)
        {
            if (hooks.Any)
            {
                Announce(codec.DecodeField(encoded), Unshared(current));
            }
        }

        internal override void Apply(ArraySegment<byte> encoded)
        {
            var reader = new WireReader(encoded);
            Receive(codec.ReadField(ref reader, baseline));
        }

        internal override void Adopt(ArraySegment<byte> encoded) => Receive(encoded.Count == 0 ? codec.Zero() : codec.DecodeField(encoded));

        internal override void Forget() => Receive(codec.Zero());

        internal override void Detach() => (hooks, pending) = (default, null);

        private protected override void RaisePending(Callbacks callbacks)
        {
            for (int i = 0; i < pending?.Count; i++)
            {
                callbacks.Raise(hooks, pending[i].Old, pending[i].New);
            }

            pending?.Clear();
        }

        private void Receive(T value)
        {
            if (!predicted)
            {
                Announce(baseline, value);
            }

            baseline = value;
            if (!locallyOwned && !predicted)
            {
                current = value;
            }
        }

        private void Announce(T old, T value)
        {
            if (!hooks.Any || codec.Same(old, value))
            {
                return;
            }

            (pending ??= new()).Add((old, value));
            QueueHooks();
        }

        private void Write(Replica replica, T value)
        {
            if (!locallyOwned)
            {
                if (predicted && replica.World.Prediction.Stepping == replica)
                {
                    return;
                }

                throw new InvalidOperationException(Is(SyncOptions.Predicted)
                    ? $"{Name} of {Owner} is predicted, so only the object's step may write it."
                    : $"The client may not write {Name} of {Owner}: own the object, or send a command.");
            }
            if (codec.Same(written, value))
            {
                return;
            }

            written = Unshared(value);
            replica.World.Writes.Written(replica, Slot);
        }

        private T Unshared(T value)
        {
            if (codec.Kind != Kind.Packed)
            {
                return value;
            }

            var encoded = new WireWriter();
            codec.WriteField(encoded, value);
            return codec.DecodeField(encoded.Written);
        }
    }
}
