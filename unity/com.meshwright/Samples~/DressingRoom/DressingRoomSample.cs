using Meshwright.Components;
using UnityEngine;

namespace Meshwright.Samples
{
    /// <summary>
    /// Draws a button for each slot. Add it to an empty object, assign the sample's character to
    /// <see cref="parts"/> or configure the object's <see cref="Wardrobe"/>, and press Play.
    /// </summary>
    [RequireComponent(typeof(Wardrobe))]
    public sealed class DressingRoomSample : MonoBehaviour
    {
        [Tooltip("A GLB or FBX file with the extension .bytes, such as this sample's wardrobe.glb.bytes.")]
        public TextAsset parts;

        private Wardrobe _wardrobe;
        private uint _shuffleSeed;

        private void Awake()
        {
            _wardrobe = GetComponent<Wardrobe>();
            if (parts != null)
            {
                _wardrobe.AddFile(parts.name, parts.bytes);
            }
        }

        private void OnGUI()
        {
            for (int slotIndex = 0; slotIndex < _wardrobe.Slots.Count; slotIndex++)
            {
                WardrobeSlot slot = _wardrobe.Slots[slotIndex];
                int variantIndex = _wardrobe.Outfit?.GetSlot(slotIndex).Variant ?? -1;
                if (GUILayout.Button($"{slot.Name}: {(variantIndex < 0 ? "none" : slot.Variants[variantIndex])}"))
                {
                    _ = _wardrobe.Next(slot.Name);
                }
            }
            if (GUILayout.Button("Shuffle"))
            {
                _ = _wardrobe.Shuffle(++_shuffleSeed);
            }
            if (GUILayout.Button("Bake"))
            {
                _ = _wardrobe.Bake();
            }
        }
    }
}
