#nullable enable
using System;
using System.Collections;
using System.Collections.Generic;

namespace Kagami
{
    /// <summary>A client's objects of one type, by netId. A foreach over it allocates nothing, and skips what despawns meanwhile.</summary>
    public readonly struct SpawnedObjects<T> : IEnumerable<T> where T : class
    {
        private readonly Replica[]? replicas;

        internal SpawnedObjects(Replica[]? replicas) => this.replicas = replicas;

        public Enumerator GetEnumerator() => new Enumerator(replicas ?? Array.Empty<Replica>());

        IEnumerator<T> IEnumerable<T>.GetEnumerator() => GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();

        public struct Enumerator : IEnumerator<T>
        {
            private readonly Replica[] replicas;
            private int index;

            internal Enumerator(Replica[] replicas) => (this.replicas, index) = (replicas, -1);

            public readonly T Current => (replicas[index].Identity as T)!;

            readonly object IEnumerator.Current => Current;

            public bool MoveNext()
            {
                while (++index < replicas.Length)
                {
                    if (replicas[index] is { Gone: false, Identity: T })
                    {
                        return true;
                    }
                }
                return false;
            }

            public void Reset() => index = -1;

            public readonly void Dispose()
            {
            }
        }
    }
}
