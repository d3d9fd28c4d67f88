import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("humanstudy", "0004_recruiter_codes"),
    ]

    operations = [
        migrations.CreateModel(
            name="Transfer",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "way",
                    models.CharField(
                        choices=[
                            ("hand", "by hand"),
                            ("sheet", "payout sheet"),
                            ("approval", "approval on Prolific"),
                            ("bonus", "bonus on Prolific"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("on sheet", "on a payout sheet"),
                            ("sending", "being sent"),
                            ("unknown", "outcome unknown"),
                            ("paid", "paid"),
                            ("not paid", "not paid"),
                        ],
                        db_index=True,
                        max_length=10,
                    ),
                ),
                ("amount", models.IntegerField()),
                (
                    "batch",
                    models.CharField(
                        blank=True, help_text="Its payout sheet, submission or Prolific bonus.", max_length=64
                    ),
                ),
                (
                    "key",
                    models.CharField(blank=True, help_text="Names the occasion of a payment by hand.", max_length=64),
                ),
                ("reference", models.CharField(blank=True, max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_by", models.CharField(blank=True, max_length=150)),
                ("settled_at", models.DateTimeField(null=True)),
                ("settled_by", models.CharField(blank=True, max_length=150)),
            ],
        ),
        migrations.AddField(
            model_name="credential",
            name="currency",
            field=models.CharField(blank=True, help_text="Prolific's, at the last check.", max_length=3),
        ),
        migrations.AddField(
            model_name="credential",
            name="failures",
            field=models.JSONField(default=list, help_text="Why the last check failed, if it did."),
        ),
        migrations.AddField(
            model_name="credential",
            name="reward",
            field=models.PositiveIntegerField(help_text="Prolific's, at the last check.", null=True),
        ),
        migrations.AddField(
            model_name="participant",
            name="submission_study",
            field=models.CharField(blank=True, help_text="Prolific's STUDY_ID.", max_length=100),
        ),
        migrations.AddField(
            model_name="study",
            name="erased_at",
            field=models.DateTimeField(blank=True, help_text="When its people's identifiers were erased.", null=True),
        ),
        migrations.AddField(
            model_name="trial",
            name="server_ms",
            field=models.PositiveIntegerField(help_text="Since the person's last answer or other step.", null=True),
        ),
        migrations.AlterField(
            model_name="participant",
            name="progress",
            field=models.CharField(
                choices=[
                    ("in progress", "in progress"),
                    ("dropped out", "dropped out"),
                    ("stopped", "stopped"),
                    ("finished", "finished"),
                    ("withdrawn", "withdrawn"),
                    ("screened out", "screened out"),
                ],
                default="in progress",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="transfer",
            name="participant",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="transfers", to="humanstudy.participant"
            ),
        ),
        migrations.AddField(
            model_name="payment",
            name="transfer",
            field=models.ForeignKey(
                help_text="The one that pays it in full.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="entries",
                to="humanstudy.transfer",
            ),
        ),
        migrations.AddConstraint(
            model_name="transfer",
            constraint=models.UniqueConstraint(
                condition=models.Q(("key", ""), _negated=True), fields=("participant", "key"), name="paid_once"
            ),
        ),
    ]
