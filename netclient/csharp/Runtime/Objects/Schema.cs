#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Serialization;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>Marks a type that a schema has as a message.</summary>
    [System.Diagnostics.CodeAnalysis.SuppressMessage("Design", "CA1040", Justification = "It makes sending anything else a compile error.")]
    public interface INetworkMessage
    {
    }

    /// <summary>A game's types and messages, by the names that its server has for them. Generated code fills one in.</summary>
    public sealed class Schema
    {
        private readonly Dictionary<string, ObjectType> types = new();
        private readonly Dictionary<string, MessageType> messages = new();
        private readonly Dictionary<Type, MessageType> messagesByType = new();

        internal IEnumerable<ObjectType> Types => types.Values;

        public Schema AddType<T>(string name, Func<T> create, bool ownerMoves = false) where T : NetworkIdentity
        {
            types.Add(name, new ObjectType(name, create, ownerMoves));
            return this;
        }

        public Schema AddMessage<T>(string name, Codec<T> codec, Channel channel = Channel.Reliable) where T : INetworkMessage =>
            Add(new MessageType<T>(name, codec, channel));

        /// <summary>Returns a copy, which later additions to this one do not reach.</summary>
        internal Schema Copy()
        {
            var copy = new Schema();
            foreach (ObjectType type in Types)
            {
                copy.types.Add(type.Name, type);
            }

            foreach (MessageType message in messages.Values)
            {
                copy.Add(message);
            }

            return copy;
        }

        internal ObjectType? TypeNamed(string name) => types.GetValueOrDefault(name);

        internal MessageType? MessageNamed(string name) => messages.GetValueOrDefault(name);

        internal MessageType MessageOf(Type type) =>
            messagesByType.GetValueOrDefault(type) ?? throw new ArgumentException($"{type} is not a message of this client's schema.");

        internal MessageType<T> MessageOf<T>() => (MessageType<T>)MessageOf(typeof(T));

        private Schema Add(MessageType message)
        {
            messages.Add(message.Name, message);
            messagesByType.Add(message.Type, message);
            return this;
        }
    }

    internal sealed class ObjectType
    {
        public ObjectType(string name, Func<NetworkIdentity> create, bool ownerMoves)
        {
            (Name, Create, OwnerMoves, Prototype) = (name, create, ownerMoves, create());
            Interpolates = Fields.Any(field => field.Is(SyncOptions.Interpolated));
        }

        public string Name { get; }

        public Func<NetworkIdentity> Create { get; }

        public bool OwnerMoves { get; }

        public bool Interpolates { get; }

        /// <summary>An object that is never spawned, and describes the type.</summary>
        public NetworkIdentity Prototype { get; }

        public List<SyncField> Fields => Prototype.SyncFields;

        public int Slots => Protocol.FirstFieldSlot + Fields.Count;

        public bool OwnerWrites(int slot) =>
            slot == Protocol.TransformSlot ? OwnerMoves : Fields[slot - Protocol.FirstFieldSlot].Is(SyncOptions.OwnerWrites);
    }

    internal abstract class MessageType
    {
        protected MessageType(string name, Type type, Channel channel) => (Name, Type, Channel) = (name, type, channel);

        public string Name { get; }

        public Type Type { get; }

        public Channel Channel { get; }

        /// <summary>Writes a message whose type the caller does not know.</summary>
        public abstract void WriteBoxed(MessagePackWriter writer, INetworkMessage message);
    }

    internal sealed class MessageType<T> : MessageType
    {
        public MessageType(string name, Codec<T> codec, Channel channel) : base(name, typeof(T), channel) => Codec = codec;

        public Codec<T> Codec { get; }

        public override void WriteBoxed(MessagePackWriter writer, INetworkMessage message) => Codec.Write(writer, (T)message);
    }
}
