#nullable enable
using System;

namespace Kagami
{
    /// <summary>Refers to an object by its netId. The default refers to nothing.</summary>
    public readonly struct NetworkRef<T> : IEquatable<NetworkRef<T>> where T : NetworkIdentity
    {
        public NetworkRef(ulong netId) => NetId = netId;

        public ulong NetId { get; }

        public static implicit operator NetworkRef<T>(T? target) => new NetworkRef<T>(target?.NetId ?? 0);

        public static bool operator ==(NetworkRef<T> a, NetworkRef<T> b) => a.NetId == b.NetId;

        public static bool operator !=(NetworkRef<T> a, NetworkRef<T> b) => a.NetId != b.NetId;

        /// <summary>Returns the object if the client has it now, and else null: a client has only what it sees.</summary>
        public T? Get(NetworkClient client) => client.Spawned(NetId) as T;

        public bool Equals(NetworkRef<T> other) => NetId == other.NetId;

        public override bool Equals(object? obj) => obj is NetworkRef<T> other && Equals(other);

        public override int GetHashCode() => NetId.GetHashCode();

        public override string ToString() => $"#{NetId}";
    }
}
